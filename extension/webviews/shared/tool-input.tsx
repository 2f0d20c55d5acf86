import './tool-input.css';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { Diff } from './diff';
import { readInput } from './edits';
import { Revealed } from './revealed';

interface ToolInputProps {
  tool: string;
  input: unknown;
  /** Paths inside it are shown relative to it. */
  folder: string | undefined;
  /** How many lines of each diff show before the user asks for the rest; by default, all. */
  firstLines?: number;
}

/** All of a tool's input, by itself: edits as diffs, a command as it is, and every other field by name. */
export function ToolInput({ tool, input, folder, firstLines = Infinity }: ToolInputProps): VNode {
  const { edits, rest } = useMemo(() => readInput(tool, input), [tool, input]);
  return (
    <div class="tool-input">
      {edits.map((edit) => (
        <Diff edit={edit} folder={folder} firstLines={firstLines} />
      ))}
      <Fields fields={rest} />
    </div>
  );
}

export function Fields({ fields }: { fields: Record<string, unknown> }): VNode {
  const isCommand = typeof fields.command === 'string';
  const others = Object.entries(fields).filter(([key]) => !isCommand || key !== 'command');
  return (
    <>
      {isCommand && (
        <pre class="command">
          <Revealed text={String(fields.command)} />
        </pre>
      )}
      {others.length > 0 && (
        <dl class="fields">
          {others.map(([key, value]) => (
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
    </>
  );
}
