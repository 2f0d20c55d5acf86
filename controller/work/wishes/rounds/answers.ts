/** Such as "Thread 2:", "- **Review 3**:" or "Threads 1 and 2:". Within a line, only a colon makes it a label. */
const LABEL =
  /(?:^[-*#\s]*|(?<=[.;!]\s+)\**)(?:thread|review)s? ?#?(\d+(?:(?:, ?|,? and | ?& ?)#?\d+)*)(?: \([^)\n]*\))?\**(?::|\s[-–—]\s)\**/gim;

/** The answers in an agent's summary or reason, by the number of the thread or review that each is for. */
export function answersIn(text: string): Record<number, string> {
  const labels = [...text.matchAll(LABEL)];
  const entries = labels.flatMap((label, at) => {
    const [answer = ''] = text
      .slice(label.index + label[0].length, labels[at + 1]?.index)
      .trim()
      .split(/\n\s*\n/);
    const numbers = answer === '' ? [] : (label[1]?.match(/\d+/g) ?? []);
    return numbers.map((number) => [Number(number), answer] as const);
  });
  return Object.fromEntries(entries);
}
