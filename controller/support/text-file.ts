import { readFileSync } from 'node:fs';
import { decodeText } from '../../protocol/text';

/** A file that a person wrote. Null unless it is UTF-8 without a NUL, which no command or prompt can hold. */
export function readTextFile(file: string): string | null {
  const text = decodeText(readFileSync(file));
  return text?.includes('\0') ? null : text;
}
