import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';

/**
 * A file that a person wrote, without its byte order mark. Null unless it is UTF-8: a guessed encoding could
 * change a command. A NUL gives away UTF-16 that would otherwise pass.
 */
export function readTextFile(file: string): string | null {
  const bytes = readFileSync(file);
  return isUtf8(bytes) && !bytes.includes(0) ? new TextDecoder().decode(bytes) : null;
}
