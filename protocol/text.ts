// C0 and C1 controls but tab and line feed, and the marks that reorder text.
// eslint-disable-next-line no-control-regex
const HIDDEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Makes control sequences visible, so that untrusted text stays text when it is printed or pasted. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(HIDDEN, (character) => {
    const code = character.charCodeAt(0);
    return code <= 0xff ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16)}`;
  });
}

/** For what the user decides on: stricter than `visible`, at the price of breaking up some emoji. */
export function revealed(text: string): string {
  // Zero-width and formatting characters, and every space but the plain one. Not a constant: it is slow to build.
  const unseen = /\p{Cf}|\p{Default_Ignorable_Code_Point}|(?! )\p{Z}/gu;
  return visible(text.replaceAll('\r', '\\x0d')).replace(unseen, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length > 4 ? `\\u{${code}}` : `\\u${code.padStart(4, '0')}`;
  });
}

/** One visible line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const whole = text.trim();
  const characters = Array.from(visible(whole.slice(0, width * 16)).replace(/\s+/g, ' '));
  // A run of spaces can make a start that was cut off fit.
  return characters.length > width || whole.length > width * 16
    ? `${characters.slice(0, width - 1).join('')}…`
    : characters.join('');
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** Quotes a word for a POSIX shell. */
export function shellQuote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A Markdown code block that nothing in the text can close. */
export function quoted(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text}\n${fence}`;
}

export function fenceFor(text: string, shortest: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return '`'.repeat(runs.reduce((length, run) => Math.max(length, run.length + 1), shortest));
}

/** What a person wrote, without its byte order mark. Null unless it is UTF-8: a guessed encoding could change a command. */
export function decodeText(bytes: Uint8Array): string | null {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** The first few lines, and one that counts the rest. */
export function firstLines(lines: string[], most: number): string[] {
  return lines.length > most ? [...lines.slice(0, most), `and ${lines.length - most} more`] : lines;
}
