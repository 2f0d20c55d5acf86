import { h, type ComponentChildren, type VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { DiffLine } from '../../../protocol/file-changes';
import { formatCount } from '../../../protocol/usage';
import { relativeTo } from '../../wording/paths';
import { Icon, LinkButton } from './controls';
import type { FileEdit } from './edits';
import { PathLink } from './path-link';
import { Revealed } from './revealed';

const TAGS: Record<DiffLine['kind'], string> = { added: 'ins', removed: 'del', same: 'div', gap: 'div' };

interface DiffProps {
  edit: FileEdit;
  folder: string | undefined;
  /** How many lines show before the user asks for the rest. */
  firstLines: number;
  /** Shown at the end of its head. */
  children?: ComponentChildren;
}

export function Diff({ edit, folder, firstLines, children }: DiffProps): VNode {
  const { file, remark, lines, count } = edit;
  const [limit, setLimit] = useState(firstLines);
  return (
    <div class="diff">
      <div class="diff-head">
        <Icon icon="edit" />
        <span class="diff-file">
          <PathLink path={file}>
            <Revealed text={relativeTo(folder, file)} />
          </PathLink>
        </span>
        {remark && (
          <span class="muted diff-remark">
            <Revealed text={remark} />
          </span>
        )}
        <span class="muted diff-count">{count}</span>
        {children}
      </div>
      {lines
        .slice(0, limit)
        .map(({ kind, text }) => h(TAGS[kind], { class: `line ${kind}` }, <Revealed text={text} />))}
      {lines.length > limit && (
        <div class="diff-more">
          <LinkButton onClick={() => setLimit(Infinity)}>
            Show all {formatCount(lines.length)} lines
          </LinkButton>
        </div>
      )}
    </div>
  );
}
