// Unpacks the blocks that analysis/report/page/payload.py writes into the page.

export const payload = JSON.parse(document.getElementById("payload").text);

const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array };

/** Returns the block's text, JSON value or array of integers. */
export async function unpackBlock({ type, base64 }) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = characters.charCodeAt(index);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  const response = new Response(stream);
  if (type in ARRAY_TYPES) return new ARRAY_TYPES[type](await response.arrayBuffer());
  return type === "json" ? response.json() : response.text();
}

/** Returns a column of numbers, with NaN for a missing one. */
export async function unpackValues(blocks) {
  const [levels, indices] = await Promise.all([blocks.levels, blocks.indices].map(unpackBlock));
  const numbers = Float64Array.from(levels, (level) => level ?? NaN);
  return new Float64Array(indices).map((index) => numbers[index]);
}
