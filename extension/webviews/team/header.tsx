import type { VNode } from 'preact';
import type { TeamStatus } from '../../../protocol/runs';
import { offeredIn, type SandboxRefusal } from '../../../protocol/sandbox';
import { NOBODY_HOME_TEXT } from '../../../protocol/teams';
import { oneLine, visible } from '../../../protocol/text';
import { fileName } from '../../wording/held-files';
import { dotted } from '../../wording/line';
import { budgetSpend } from '../../wording/spend';
import { causeOf, isMergeable, lookOfTeam, progressOf } from '../../wording/team';
import type { TeamBoard } from '../contracts';
import { Banner, Button, Icon, LinkButton, State } from '../shared/controls';
import { Gist } from '../shared/gist';
import { act } from './ask';
import { PullRequest } from './pull-request';

const HELD_WIDTH = 200;

export function Header({ board: { team, status, budget } }: { board: TeamBoard }): VNode {
  const { name, phase, reason, branch, base, pullRequest } = team;
  const look = lookOfTeam(phase, status ?? undefined, team.mergedInto);
  const progress = progressOf(status ?? undefined);
  return (
    <header class="team-head">
      <div class="team-title">
        <h1>{visible(status?.title ?? name)}</h1>
        <div class="buttons">
          {phase === 'blocked' && (
            <Button secondary={offeredIn(status?.refused).length > 0} onClick={act('continueTeam')}>
              Continue
            </Button>
          )}
          {status?.awaitsPr && <Button onClick={act('openPullRequest')}>Open Pull Request</Button>}
          <Button secondary={phase !== 'done'} onClick={act('reviewChanges')}>
            Review Changes
          </Button>
          {isMergeable(team) && (
            <Button secondary onClick={act('mergeTeam')}>
              Merge…
            </Button>
          )}
          {phase === 'done' && (
            <Button secondary onClick={act('reviseTeam')}>
              Revise…
            </Button>
          )}
        </div>
      </div>
      <div class="team-facts">
        <span role="status">
          <State look={{ ...look, words: dotted(look.words, progress) }} />
        </span>
        <span class="state muted" title={team.worktree}>
          <Icon icon="git-branch" />
          <span class="clipped">
            {branch} → {base}
          </span>
        </span>
        {team.wish !== null && (
          <span class="state muted">
            <Icon icon={team.sandboxed ? 'shield' : 'unlock'} />
            {team.sandboxed ? 'sandboxed' : 'no sandbox'}
          </span>
        )}
        {budget && (
          <span class="state muted">
            <Icon icon="credit-card" />
            {budgetSpend(budget)} · <LinkButton onClick={act('setBudget')}>Set budget</LinkButton>
          </span>
        )}
      </div>
      {pullRequest && <PullRequest pull={pullRequest} isBlocked={phase === 'blocked'} />}
      {reason && (
        <Banner
          icon={phase === 'blocked' ? 'warning' : 'info'}
          tone={phase === 'blocked' ? 'warning' : 'info'}
        >
          {/* What a person opens the sandbox for, or has to run to finish, is not folded away. */}
          {status?.refused || phase === 'done' ? (
            <p class="cause" tabIndex={0}>
              {visible(causeOf(team, status)).trim()}
            </p>
          ) : (
            <Gist text={causeOf(team, status)} />
          )}
          {phase === 'blocked' &&
            (status?.refused ? <Offer refused={status.refused} /> : <WaysOn status={status} />)}
        </Banner>
      )}
      {team.nobodyHomeSince && (
        <Banner icon="warning" tone="warning">
          <p>
            {NOBODY_HOME_TEXT} To be asked again, write to the team
            {progress && (
              <>
                , or <LinkButton onClick={act('continueTeam')}>continue it</LinkButton>
              </>
            )}
            .
          </p>
        </Banner>
      )}
    </header>
  );
}

function Offer({ refused }: { refused: SandboxRefusal[] }): VNode {
  const offered = offeredIn(refused);
  return (
    <>
      {offered.length > 0 && (
        <div class="buttons held">
          <Button onClick={act('openSandbox')}>Open and Check Again</Button>
          <span>
            For this repository: <span class="mono">{offered.join(', ')}</span>
          </span>
        </div>
      )}
      <p>Continue leaves it closed, and gives the failure to an agent where one can fix it.</p>
    </>
  );
}

function WaysOn({ status }: { status: TeamStatus | null }): VNode {
  const held = status?.heldFiles ?? [];
  const blocked = status?.groups.filter(({ state }) => state === 'blocked') ?? [];
  return (
    <>
      <p>
        Remove the cause, then choose Continue.
        {blocked.map(({ id }) => (
          <span key={id}>
            {' '}
            Or <LinkButton onClick={act('resetGroup', id)}>start group {id} afresh</LinkButton>, or{' '}
            <LinkButton title={`Skip group ${id}`} onClick={act('skipGroup', id)}>
              skip it
            </LinkButton>
            .
          </span>
        ))}
      </p>
      {held.length > 0 && (
        <div class="buttons held">
          <Button secondary onClick={act('letFileThrough')}>
            Let a File Through…
          </Button>
          <span>
            Held back: <span class="mono">{oneLine(held.map(fileName).join(', '), HELD_WIDTH)}</span>
          </span>
        </div>
      )}
    </>
  );
}
