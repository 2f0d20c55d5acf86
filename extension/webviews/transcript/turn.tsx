import './turn.css';
import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { ChangedFile } from '../../../protocol/review';
import { plural } from '../../../protocol/text';
import { formatCount } from '../../../protocol/usage';
import type { Look } from '../../wording/agent';
import type { Turn, TurnAction } from '../contracts';
import { Icon, LinkButton } from '../shared/controls';
import { Hindrance } from '../shared/mount';
import { Revealed } from '../shared/revealed';
import { tell } from './ask';

const FIRST_FILES = 5;
const CHANGES: Record<ChangedFile['change'], Omit<Look, 'words'>> = {
  added: { icon: 'diff-added', color: 'charts.green' },
  modified: { icon: 'diff-modified', color: 'charts.blue' },
  deleted: { icon: 'diff-removed', color: 'charts.red' },
  renamed: { icon: 'diff-renamed', color: 'charts.purple' },
};

/** For the head of a turn's prompt. */
export function TurnActions({ turn: { id, missed } }: { turn: Turn }): VNode {
  const isHindered = useContext(Hindrance) !== null;
  if (missed !== null)
    return (
      <span class="muted turn-note" title={missed}>
        No checkpoint
      </span>
    );
  const button = (action: TurnAction, icon: string, label: string, title: string): VNode => (
    <button
      type="button"
      class="icon-button worded"
      aria-label={label}
      title={title}
      disabled={isHindered}
      onClick={() => tell('actOnTurn', { action, checkpoint: id })}
    >
      <Icon icon={icon} />
      <span>{label}</span>
    </button>
  );
  return (
    <span class="turn-actions">
      {button('rewind', 'discard', 'Rewind to Here', 'Undo this turn and all after it')}
      {button('fork', 'repo-forked', 'Fork from Here', 'Start a new agent from before this prompt')}
    </span>
  );
}

/** The files that a turn changed, by whatever means. Each opens in the diff editor. */
export function TurnChanges({
  turn: { id, changes, changeCount },
  onUnfold,
}: {
  turn: Turn;
  onUnfold: () => void;
}): VNode | null {
  const [isWhole, setWhole] = useState(false);
  if (changeCount === 0) return null;
  // The line that offers more takes the room of one file.
  const shown = isWhole || changeCount === FIRST_FILES + 1 ? changes : changes.slice(0, FIRST_FILES);
  const heading = `Changed ${plural(changeCount, 'file')}`;
  return (
    <div class="changes" role="group" aria-label={heading}>
      <div class="diff-head">
        <Icon icon="diff-multiple" />
        <span>{heading}</span>
        <span class="diff-count">
          <LinkButton onClick={() => tell('openTurn', { checkpoint: id })}>Open All</LinkButton>
        </span>
      </div>
      {shown.map((file) => (
        <button
          key={file.path}
          type="button"
          class="change"
          onClick={() => tell('openTurnFile', { checkpoint: id, file })}
        >
          <Icon {...CHANGES[file.change]} />
          <span class="change-path">
            <Revealed text={file.path} />
          </span>{' '}
          <span class="muted">
            {file.change}
            {file.change === 'renamed' && <Revealed text={` from ${file.basePath}`} />}
          </span>
        </button>
      ))}
      {shown.length < changeCount && (
        <div class="diff-more">
          {isWhole ? (
            <span class="muted">and {formatCount(changeCount - shown.length)} more</span>
          ) : (
            <LinkButton
              onClick={() => {
                onUnfold();
                setWhole(true);
              }}
            >
              Show {formatCount(changes.length - shown.length)} more
            </LinkButton>
          )}
        </div>
      )}
    </div>
  );
}

/** Closes a conversation whose last turns were rewound. `undo` is the checkpoint from before that. */
export function RewoundEnd({ undo }: { undo: Turn }): VNode {
  const isHindered = useContext(Hindrance) !== null;
  return (
    <div class="rewound-end">
      <Icon icon="discard" />
      <span>Rewound. The next message goes on from before the marked turns.</span>
      <LinkButton
        disabled={isHindered}
        onClick={() => tell('actOnTurn', { action: 'rewind', checkpoint: undo.id })}
      >
        Undo Rewind
      </LinkButton>
    </div>
  );
}
