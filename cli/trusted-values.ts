import type { TrustView } from '../protocol/methods/workspace';

/** Whole values, never shortened: the end of a command matters as much as its start. */
export function valueLines({ values }: TrustView): string[] {
  return values.map(
    ({ file, key, value, isDetected }) =>
      `  ${file}${isDetected ? ' (detected)' : ''}  ${key} = ${value.replaceAll('\n', '\n    ')}`,
  );
}
