import type { VNode } from 'preact';
import { revealed } from '../../../protocol/text';

const UNUSUAL = /([^\t\n -~]+)/u;

export function hasHidden(text: string): boolean {
  return revealed(text) !== text;
}

/** Text that the user decides on. Hidden and direction-changing characters show as marked escapes. */
export function Revealed({ text }: { text: string }): VNode {
  if (!hasHidden(text)) return <>{text}</>;
  const parts = text.split(UNUSUAL).map((part) =>
    hasHidden(part) ? (
      <mark class="hidden-character" title="A hidden or direction-changing character">
        {revealed(part)}
      </mark>
    ) : (
      part
    ),
  );
  return <>{parts}</>;
}
