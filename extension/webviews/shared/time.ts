/** `45s`, `4m 05s` or `2h 10m`. */
export function formatSpan(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const padded = (value: number): string => String(value % 60).padStart(2, '0');
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60
    ? `${minutes}m ${padded(seconds)}s`
    : `${Math.floor(minutes / 60)}h ${padded(minutes)}m`;
}

const TODAY = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });
const EARLIER = new Intl.DateTimeFormat(undefined, {
  month: 'short',
  day: 'numeric',
  hour: 'numeric',
  minute: '2-digit',
});

/** With its day, unless that is today. Empty for a time that is not known. */
export function formatTime(time: string | number): string {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return '';
  return (date.toDateString() === new Date().toDateString() ? TODAY : EARLIER).format(date);
}
