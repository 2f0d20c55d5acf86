/** Screen text without its white space, so that it compares equal however it was wrapped. */
export function squash(text: string): string {
  return text.replace(/\s+/g, '');
}
