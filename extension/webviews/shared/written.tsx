import './markdown.css';
import type { VNode } from 'preact';
import { USER } from '../../../protocol/messages';
import { visible } from '../../../protocol/text';
import { splitAtPaths } from '../../wording/paths';
import { Markdown } from './markdown';
import { PathLink } from './path-link';

/** Every character as it was typed. A path still opens its file. */
export function AsWritten({ text }: { text: string }): VNode {
  const parts = splitAtPaths(visible(text));
  return (
    <div class="markdown as-written">
      {parts.map((part, index) => (index % 2 ? <PathLink path={part}>{part}</PathLink> : part))}
    </div>
  );
}

/** Agents write Markdown. People write `__init__` and mean it. `from` is null for what was typed in a pane. */
export function MessageText({ from, text }: { from: string | null; text: string }): VNode {
  return from === null || from === USER ? <AsWritten text={text} /> : <Markdown text={text} />;
}
