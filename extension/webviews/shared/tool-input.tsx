import './tool-input.css';
import { h, type VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { formatCount } from '../../../protocol/usage';
import { Icon, LinkButton } from './controls';
import { readInput, type DiffLine, type FileEdit } from './edits';
import { PathLink } from './path-link';
import { relativeTo } from '../../wording/paths';
import { Revealed } from './revealed';

const TAGS: Record<DiffLine['kind'], string> = { added: 'ins', removed: 'del', same: 'div', gap: 'div' };

interface ToolInputProps {
  tool: string;
  input: unknown;
  /** Paths inside it are shown relative to it. */
  folder: string | undefined;
  /** How many lines of each diff show before the user asks for the rest; by default, all. */
  firstLines?: number;
}

/** All of a tool's input: edits as diffs, a command as it is, and every other field by name. */
export function ToolInput({ tool, input, folder, firstLines = Infinity }: ToolInputProps): VNode {
  const { edits, rest } = useMemo(() => readInput(tool, input), [tool, input]);
  const isCommand = typeof rest.command === 'string';
  const fields = Object.entries(rest).filter(([key]) => !isCommand || key !== 'command');
  return (
    <div class="tool-input">
      {edits.map((edit) => (
        <Diff edit={edit} folder={folder} firstLines={firstLines} />
      ))}
      {isCommand && (
        <pre class="command">
          <Revealed text={String(rest.command)} />
        </pre>
      )}
      {fields.length > 0 && (
        <dl class="fields">
          {fields.map(([key, value]) => (
            <>
              <dt>
                <Revealed text={key} />
              </dt>
              <dd>
                <Revealed text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)} />
              </dd>
            </>
          ))}
        </dl>
      )}
    </div>
  );
}

function Diff({
  edit,
  folder,
  firstLines,
}: {
  edit: FileEdit;
  folder: string | undefined;
  firstLines: number;
}): VNode {
  const { file, remark, lines } = edit;
  const [limit, setLimit] = useState(firstLines);
  const count = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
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
          <span class="muted">
            <Revealed text={remark} />
          </span>
        )}
        <span class="muted diff-count">
          +{count('added')} −{count('removed')}
        </span>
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
