import { stripVTControlCharacters } from 'node:util';
import { visible } from '../../../../protocol/text';

const MAX_LINES = 150;
const MAX_LINE_LENGTH = 500;
const MAX_LENGTH = 12_000;
/** Far more is scanned for secrets than is shown, so that no cut leaves a part of one. */
const SCANNED_LINES = 1000;
const SCANNED_LENGTH = 400_000;
const TIME_STAMP = /^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;
const CLEAN_UP = /^(Post job cleanup\.|Cleaning up orphan processes)/;
const ERROR = /^##\[error\]/;
/** The runner's own last line of a step that failed. */
const STEP_FAILED = /^##\[error\](Process completed with exit code|The operation was canceled)/;

/** The part of a job's log that leads up to its failure, as plain text. It is yet to be masked, and then cut. */
export function failureIn(log: string): string {
  const lines = log.split(/\r?\n/).map((line) => stripVTControlCharacters(line.replace(TIME_STAMP, '')));
  const cleanUp = lines.findIndex((line) => CLEAN_UP.test(line));
  const steps = cleanUp < 0 ? lines : lines.slice(0, cleanUp);
  // Steps that always run, such as an upload, come after the failure. The clean-up itself can fail too.
  const ends = [
    steps.findLastIndex((line) => STEP_FAILED.test(line)),
    steps.findLastIndex((line) => ERROR.test(line)),
    lines.findLastIndex((line) => ERROR.test(line)),
  ];
  const end = ends.find((index) => index >= 0) ?? steps.length - 1;
  return (
    lines
      .slice(Math.max(0, end + 1 - SCANNED_LINES), end + 1)
      .filter((line) => !line.startsWith('##[endgroup]'))
      .map((line) => line.replace(/^##\[group\]/, '').trimEnd())
      // A progress bar draws over itself, and only its last state was to be seen.
      .map((line) => line.slice(line.lastIndexOf('\r') + 1))
      .join('\n')
      .slice(-SCANNED_LENGTH)
  );
}

/** As much of a text's end as a brief has room for. */
export function endOf(text: string): string {
  const lines = visible(text).trim().split('\n');
  const shown = lines
    .slice(-MAX_LINES)
    .map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));
  while (shown.join('\n').length > MAX_LENGTH) shown.shift();
  return [...(shown.length < lines.length ? ['[earlier lines are left out]'] : []), ...shown].join('\n');
}
