import type { VNode } from 'preact';
import type { PullRequestView } from '../../../protocol/pull-requests';
import { pullRequestNumber } from '../../../protocol/report';
import { visible } from '../../../protocol/text';
import { factsOfPullRequest } from '../../wording/pull-request';
import { Banner, Button, State } from '../shared/controls';
import { WebLink } from '../shared/markdown';
import { formatTime } from '../shared/time';
import { act } from './ask';

/** `isBlocked`: the team's own banner already says what it needs. */
export function PullRequest({ pull, isBlocked }: { pull: PullRequestView; isBlocked: boolean }): VNode {
  const { url, unread, needsYou, readAt } = pull;
  return (
    <section class="pull-request" aria-label="Pull request">
      <div class="team-facts">
        <WebLink href={url}>Pull request {pullRequestNumber(pull)}</WebLink>
        {factsOfPullRequest(pull).map((look) => (
          <State look={look} />
        ))}
      </div>
      {unread && unread.kind !== 'off' && (
        <Banner icon="debug-disconnect" tone="warning">
          {visible(unread.message)}
          {readAt && ` It was last read at ${formatTime(readAt)}.`}
        </Banner>
      )}
      {needsYou !== null && !isBlocked && (
        <Banner icon="warning" tone="warning">
          <p class="cause" tabIndex={0}>
            {visible(needsYou)}
          </p>
          <div class="buttons held">
            <Button onClick={act('reviseTeam')}>Send a Fix Agent…</Button>
            <Button secondary onClick={act('openPullRequest')}>
              Open on GitHub
            </Button>
          </div>
        </Banner>
      )}
    </section>
  );
}
