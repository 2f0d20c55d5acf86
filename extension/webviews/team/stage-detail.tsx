import type { VNode } from 'preact';
import type { ReviewView, TaskView } from '../../../protocol/runs';
import { visible } from '../../../protocol/text';
import { ATTENTION, describeAgent, type Look } from '../../wording/agent';
import { detailOfTask, TASK_LOOKS } from '../../wording/team';
import type { TeamBoard } from '../contracts';
import { Button, LinkButton, State } from '../shared/controls';
import { Gist } from '../shared/gist';
import { Markdown, WebLink } from '../shared/markdown';
import { act, openTranscript } from './ask';
import { FinalChecks, TaskChecks } from './checks';
import type { Stage } from './stages';

export function StageDetail({ board, stage }: { board: TeamBoard; stage: Stage }): VNode {
  const { name, title, look, kind, task } = stage;
  return (
    <section class="box" aria-label="Details">
      <div class="box-head">
        <h2>{[task && name, visible(title)].filter(Boolean).join(': ')}</h2>
        <State look={look} />
      </div>
      {task && <Task board={board} task={task} />}
      {kind === 'review' && <Review board={board} />}
      {kind === 'pr' && <PullRequest board={board} />}
    </section>
  );
}

function Task({ board, task }: { board: TeamBoard; task: TaskView }): VNode {
  const { id, state, agent } = task;
  const more = board.details?.tasks.find((other) => other.id === id);
  // Its run is pushed only when that changes, so what the agent does now comes from the agent.
  const worker = state === 'working' ? board.members.find(({ name }) => name === agent) : undefined;
  const doing = worker ? describeAgent(worker) : detailOfTask(task);
  return (
    <>
      {(agent ?? doing) && (
        <Gist text={doing ?? ''}>
          {agent && <AgentLink board={board} name={agent} />}
          {agent && doing && ' · '}
        </Gist>
      )}
      {state === 'ready' && board.team.phase === 'active' && (
        <div>
          <Button secondary onClick={act('startGroup', id)}>
            Start Group
          </Button>
        </div>
      )}
      {state === 'blocked' && board.team.phase !== 'blocked' && task.heldFiles && (
        <div>
          <Button secondary onClick={act('letFileThrough', id)}>
            Let a File Through…
          </Button>
        </div>
      )}
      {more?.summary && <Markdown text={more.summary} />}
      <TaskChecks task={task} log={more?.check ?? null} concerns={board.status?.concerns ?? []} />
    </>
  );
}

function Review({ board }: { board: TeamBoard }): VNode {
  const { reviews = [], concerns = [], finalCheck } = board.status ?? {};
  return (
    <>
      {reviews.length === 0 && (
        <p class="muted">
          Once all groups are merged, every validation runs on the result, and a reviewer gives a verdict.
        </p>
      )}
      {reviews.toReversed().map((review) => (
        <div class="verdict">
          <div class="box-head">
            <h3>
              <State look={lookOfVerdict(review)} />
            </h3>
            <span class="muted">
              <AgentLink board={board} name={review.agent ?? review.role} /> on{' '}
              <code>{review.commit.slice(0, 7)}</code>
            </span>
          </div>
          {review.notes && <Markdown text={review.notes} />}
        </div>
      ))}
      {finalCheck && (
        <FinalChecks final={finalCheck} log={board.details?.finalCheck ?? null} concerns={concerns} />
      )}
    </>
  );
}

function PullRequest({ board: { team, status } }: { board: TeamBoard }): VNode {
  if (team.pr) return <WebLink href={team.pr}>{team.pr}</WebLink>;
  const activity = status?.awaitsPr ? 'It waits to be opened' : status?.activity;
  return (
    <>
      <p class="muted">
        {activity ?? 'After a SHIP verdict, the branch is pushed and a pull request opened'}. Genie never
        merges it.
      </p>
      <div>
        <Button secondary onClick={act('openPullRequest')}>
          Open Pull Request Now
        </Button>
      </div>
    </>
  );
}

function AgentLink({ board: { members, marks }, name }: { board: TeamBoard; name: string }): VNode {
  const id =
    members.find((member) => member.name === name)?.id ??
    marks.findLast(({ agent }) => agent === name)?.agentId;
  if (id === undefined) return <>{name}</>;
  return (
    <LinkButton title="Open Transcript" onClick={openTranscript(id)}>
      {name}
    </LinkButton>
  );
}

function lookOfVerdict({ verdict }: ReviewView): Look {
  if (verdict === null) return { ...TASK_LOOKS.working, words: 'No verdict yet' };
  return verdict === 'SHIP'
    ? { ...TASK_LOOKS.merged, words: verdict }
    : { words: verdict, icon: 'warning', color: ATTENTION };
}
