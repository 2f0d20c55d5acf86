import { z } from 'zod';
import { GenieError } from '../../protocol/errors';

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const isoTime = z.iso.datetime({ local: true, offset: true });

/** A span back from `now`, or an ISO date or time. Without an offset, it is in the machine's time zone. */
export function parseSince(given: string, now: Date): Date {
  const text = given.trim().toUpperCase().replace(' ', 'T');
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([SMHDW])$/.exec(text) ?? [];
  if (amount)
    return new Date(
      Math.max(0, now.getTime() - Number(amount) * (UNIT_SECONDS[unit.toLowerCase()] ?? 0) * 1000),
    );
  const time = text.includes('T') ? text.replace(/(T\d\d:\d\d)(?![:\d])/, '$1:00') : `${text}T00:00:00`;
  if (isoTime.safeParse(time).success) return new Date(Math.max(0, Date.parse(time)));
  throw new GenieError(
    'usage',
    `"${given}" is no time. Use a span such as 30m, 2h or 7d, or an ISO date or time such as 2026-03-01T09:00.`,
  );
}
