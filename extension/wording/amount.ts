const SCALES: Record<string, number> = { k: 1e3, m: 1e6, b: 1e9, thousand: 1e3, million: 1e6, billion: 1e9 };

/** Thousands with one kind of mark between them, and perhaps a fraction after another. */
const GROUPED = /^([1-9]\d{0,2}([., _'])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?$/;
const PLAIN = /^(\d*)(?:[.,](\d+))?$/;

/** A number above zero as people of any country type it: `1,000.5`, `1.000,5`, `1 000`, `1,5`. Null for anything else. */
export function readAmount(
  { digits, scale }: { digits: string; scale: string },
  { isWhole }: { isWhole: boolean },
): number | null {
  // `1.500` is one and a half, unless only a whole number makes sense.
  const isFraction = /^\d+\.\d+$/.test(digits) && (scale !== '' || !isWhole);
  const grouped = isFraction ? null : GROUPED.exec(digits);
  const [whole, fraction = '0'] = grouped ? [grouped[1], grouped[3]] : (PLAIN.exec(digits)?.slice(1) ?? []);
  if (whole === undefined) return null;
  const exact = Number(`${whole.replace(/\D/g, '')}.${fraction}`) * (SCALES[scale] ?? 1);
  // Drops the error of the multiplication: 1.1 * 1000 is not 1100.
  const amount = Number(exact.toPrecision(15));
  const fits = isWhole ? Number.isSafeInteger(amount) : amount <= Number.MAX_SAFE_INTEGER;
  return amount > 0 && fits ? amount : null;
}
