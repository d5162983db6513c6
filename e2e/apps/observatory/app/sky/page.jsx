export const metadata = { title: "This month" };

export default function Sky() {
  return (
    <>
      <h1>This month</h1>
      <ul>
        <li>Saturn, low in the south</li>
        <li>The Pleiades, after ten</li>
      </ul>
    </>
  );
}
