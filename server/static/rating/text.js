// Text helpers that the page and the controls share.

export const fillPlaceholders = (text, values) => text.replace(/\{(\w+)\}/g, (placeholder, name) => values[name] ?? placeholder);

// Replaces the decimal digits of any script with ASCII digits.
export function normalizeDigits(text) {
  return text.replace(/[\uff0b-\uff0e]/g, (sign) => sign.normalize("NFKC")).replace(/\p{Nd}/gu, (digit) => {
    // Unicode encodes each script's digits consecutively, from 0 to 9.
    let offset = 0;
    while (/\p{Nd}/u.test(String.fromCodePoint(digit.codePointAt(0) - offset - 1))) offset++;
    return offset % 10;
  });
}
