// Finds a number whose SHA-256, taken after the page's challenge, starts with enough zeros. human_check.rs checks it.

const BATCH = 500;

const proof = /** @type {HTMLInputElement} */ (document.getElementById("proof"));
const approve = /** @type {HTMLButtonElement} */ (document.getElementById("approve"));
const status = /** @type {HTMLElement} */ (document.getElementById("check"));

/**
 * @param {string} challenge
 * @param {number} zeros hex digits
 */
async function solve(challenge, zeros) {
  const encoder = new TextEncoder();
  for (let first = 0; ; first += BATCH) {
    const hashing = Array.from({ length: BATCH }, (_, index) => crypto.subtle.digest("SHA-256", encoder.encode(`${challenge}:${first + index}`)));
    const found = (await Promise.all(hashing)).findIndex((hash) => Math.clz32(new DataView(hash).getUint32(0)) >= 4 * zeros);
    if (found >= 0) return first + found;
  }
}

approve.disabled = true;
if (isSecureContext) {
  status.textContent = "Checking that you are not a robot…";
  proof.value = String(await solve(proof.dataset.challenge ?? "", Number(proof.dataset.zeros)));
  status.textContent = "The check has passed.";
  approve.disabled = false;
  approve.focus();
}
