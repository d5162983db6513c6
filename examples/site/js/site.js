for (const button of document.querySelectorAll("[data-tide]")) {
  button.addEventListener("click", async () => {
    const tide = await (await fetch("/data/tide.json")).json();
    button.textContent = `High water at ${tide.highWater}`;
  });
}
