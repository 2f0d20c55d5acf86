import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { AgentView } from '../../protocol/agents';
import type { CheckpointView } from '../../protocol/checkpoints';
import { oneLine, plural } from '../../protocol/text';
import type { Genie } from '../genie';
import { notify, withProgress } from '../ui/notify';
import { formatTime } from '../webviews/shared/time';
import { hasConversation } from '../wording/agent';
import { withoutIcons } from '../wording/inert';
import { dotted } from '../wording/line';
import { describeRewind } from '../wording/rewind';
import type { Run } from './command';
import { pickOne } from './pick-one';
import { pickAgent } from './pickers';
import { TurnTarget } from './turn-target';

const PROMPT_WIDTH = 80;
const SHOW_ALL = 'Show All';

export const rewind: Run = async (genie, target) => {
  const turn = target instanceof TurnTarget ? target : undefined;
  const agent = await pickAgent(genie, turn?.agentId ?? target, { title: 'Rewind', among: hasConversation });
  if (!agent) return;
  const checkpoints = await genie.connection.from(agent.workspace)('checkpoints/list', { agent: agent.id });
  const checkpoint = turn ? turn.among(checkpoints) : await pickCheckpoint(agent, checkpoints);
  if (checkpoint) await rewindTo(genie, agent, checkpoint);
};

async function pickCheckpoint(
  { name }: AgentView,
  checkpoints: CheckpointView[],
): Promise<CheckpointView | undefined> {
  const items = checkpoints
    .filter(({ missed }) => missed === null)
    .map((checkpoint) => ({ checkpoint, ...itemOf(checkpoint) }))
    .toReversed();
  if (items.length === 0) {
    notify('info', `${name} has no checkpoint. One is taken before each turn in a git repository.`);
    return undefined;
  }
  const options = {
    title: `Rewind ${name}`,
    placeHolder: 'Select the first turn to undo',
    matchOnDetail: true,
  };
  return (await pickOne(items, options))?.checkpoint;
}

function itemOf({
  prompt,
  reason,
  at,
  files,
  changes,
  areChangesKnown,
  isRewound,
}: CheckpointView): vscode.QuickPickItem {
  if (reason !== null) return { label: `$(discard) As it was ${reason}`, description: formatTime(at) };
  return {
    label: `$(comment) ${withoutIcons(oneLine(prompt, PROMPT_WIDTH))}`,
    description: dotted(
      formatTime(at),
      isRewound && 'rewound',
      areChangesKnown && `changed ${plural(changes.length, 'file')}`,
    ),
    detail: withoutIcons(oneLine(files.join(', '), 2 * PROMPT_WIDTH)) || undefined,
  };
}

async function rewindTo(
  { connection, reports }: Genie,
  agent: AgentView,
  { id, prompt, reason }: CheckpointView,
): Promise<void> {
  const request = connection.from(agent.workspace);
  const target = { agent: agent.id, to: id };
  const plan = await withProgress('Comparing…', request('rewinds/preview', target));
  const force = plan.needsForce.length > 0;
  const point = reason === null ? `to before "${oneLine(prompt, PROMPT_WIDTH)}"` : `to how it was ${reason}`;
  const question = `Rewind ${agent.name} ${point}?`;
  const [detail, whole] = [describeRewind(plan), describeRewind(plan, { isWhole: true })];
  const go = force ? 'Rewind Anyway' : 'Rewind';
  const buttons = detail === whole ? [go] : [go, SHOW_ALL];
  const answer = await vscode.window.showWarningMessage(question, { modal: true, detail }, ...buttons);
  if (answer === SHOW_ALL) {
    await reports.show(`Rewind of ${agent.name}`, `${whole}\n`, { wraps: true });
    // A dialog would keep the list from being scrolled.
    notify('info', question, {
      title: 'Rewind…',
      command: 'genie.rewind',
      argument: new TurnTarget(agent.id, id),
    });
  }
  if (answer !== go) return;
  const { undo, warnings } = await withProgress(
    `Rewinding ${agent.name}…`,
    request('rewinds/run', { ...target, force, requestId: randomUUID() }),
  );
  const news = warnings.filter((warning) => !plan.warnings.includes(warning));
  notify(news.length > 0 ? 'warning' : 'info', [`Rewound ${agent.name} ${point}.`, ...news].join(' '), {
    title: 'Undo',
    command: 'genie.rewind',
    argument: new TurnTarget(agent.id, undo),
  });
}
