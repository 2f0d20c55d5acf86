const RESET = /try again at (?:([A-Z][a-z]{2}) (\d+)\w\w, (\d{4}) )?(\d+):(\d\d) ([AP])M/i;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';

/**
 * Codex names the reset only in its message, in local time and cut to the minute; a date comes with it
 * unless it is today. The end of that minute is sure to be past the reset.
 */
export function limitReset(message: string, failedAt: Date): Date | null {
  const [found, month, day, year, hour, minute, half] = RESET.exec(message) ?? [];
  if (!found) return null;
  const reset = new Date(failedAt);
  if (month) reset.setFullYear(Number(year), MONTHS.indexOf(month) / 3, Number(day));
  reset.setHours((Number(hour) % 12) + (half?.toUpperCase() === 'P' ? 12 : 0), Number(minute) + 1, 0, 0);
  return reset;
}
