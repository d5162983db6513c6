import sharp from "./index.cjs";

export default sharp;
