/** The parts that are there, as one line: `done · $0.42`. */
export function dotted(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** Such a line for a screen reader, which would read the dots aloud. */
export function spoken(line: string): string {
  return line.replaceAll(' · ', ', ');
}
