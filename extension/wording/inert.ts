import { fenceFor, oneLine, quoted, visible } from '../../protocol/text';

/** For notifications and view messages, where `[text](command:…)` would become a link. */
export function withoutLinks(text: string): string {
  return visible(text).replaceAll('](', ']\u200b(');
}

/** For quick picks, where `$(name)` would become an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '$\u200b(');
}

/** Markdown has no escape for a bare URL, so foreign text goes into code. */
export function codeSpan(text: string): string {
  const line = oneLine(text, 200);
  const fence = fenceFor(line, 1);
  return `${fence} ${line} ${fence}`;
}

export function codeBlock(text: string): string {
  return quoted(visible(text), 'text');
}
