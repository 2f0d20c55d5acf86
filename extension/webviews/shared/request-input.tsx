import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { ApprovalView, FileChange } from '../../../protocol/approvals';
import { messageOf } from '../../../protocol/errors';
import { countOf, linesOfChange } from '../../../protocol/file-changes';
import type { ChangesContract } from '../contracts';
import { Banner, LinkButton } from './controls';
import { Diff } from './diff';
import { readInput } from './edits';
import { askerFor, tellerFor } from './host';
import { Fields, ToolInput } from './tool-input';

const ask = askerFor<ChangesContract>();
const tell = tellerFor<ChangesContract>();

/** No event tells of a change to a file, which may be on another host. */
const COMPARE_AGAIN_MS = 2000;
/** More than this of one diff would hold up the page, so the user asks for the rest. */
const FIRST_LINES = 2000;

interface RequestInputProps {
  approval: ApprovalView;
  folder: string | undefined;
}

/** All that a pending request asks for, with its edits compared to the files as they are. Key it by the request's id. */
export function RequestInput({ approval, folder }: RequestInputProps): VNode {
  const { id, tool_name: tool, tool_input: input } = approval;
  const { files, problem } = useChanges(approval);
  const asWritten = <ToolInput tool={tool} input={input} folder={folder} />;
  const isForeseen = files.length > 0 && files.every(({ after }) => after !== null);
  return (
    <div class="tool-input">
      {problem !== null && (
        <Banner icon="warning" tone="warning">
          This could not be compared with the files as they are now. {problem}
        </Banner>
      )}
      {files.map((change) => (
        <Change id={id} change={change} folder={folder} />
      ))}
      {files.length > 0 && !isForeseen && <p class="muted">The request, as the agent wrote it:</p>}
      {isForeseen ? <Fields fields={readInput(tool, input).rest} /> : asWritten}
    </div>
  );
}

function Change({
  id,
  change,
  folder,
}: {
  id: string;
  change: FileChange;
  folder: string | undefined;
}): VNode {
  const { path: file, before, after, remarks } = change;
  const lines = useMemo(() => linesOfChange(change), [change]);
  const isCompared = before !== null && after !== null;
  const remark = remarks.join(' · ').replaceAll(` ${folder ?? ''}/`, folder ? ' ' : ' /');
  return (
    <Diff
      edit={{ file, remark, lines, count: isCompared ? countOf(lines) : null }}
      folder={folder}
      firstLines={FIRST_LINES}
    >
      {isCompared && before !== after && (
        <LinkButton
          title={`Compare ${file} in the diff editor`}
          onClick={() => tell('openDiff', { id, file })}
        >
          Open Diff
        </LinkButton>
      )}
    </Diff>
  );
}

/** Once the request is decided, the last comparison stays. */
function useChanges({ id, edits_files: editsFiles }: ApprovalView): {
  files: FileChange[];
  problem: string | null;
} {
  const [files, setFiles] = useState<FileChange[]>([]);
  const [problem, setProblem] = useState<string | null>(null);
  useEffect(() => {
    let isShown = true;
    let known: string | undefined;
    const follow = async (): Promise<void> => {
      while (isShown) {
        try {
          const changes = await ask('changesOf', { id, known });
          known = changes?.mark ?? known;
          if (changes) setFiles(changes.files);
          setProblem(null);
        } catch (error) {
          setProblem(messageOf(error));
        }
        await new Promise((resolve) => setTimeout(resolve, COMPARE_AGAIN_MS));
      }
    };
    if (editsFiles) void follow();
    return () => {
      isShown = false;
    };
  }, [id]);
  return { files, problem };
}
