import type { VNode } from 'preact';
import { referenceTo } from '../../../protocol/hosts';
import { pullRequestNumber, type ReportedTeam } from '../../../protocol/report';
import { mixOf } from '../../../protocol/runs';
import { oneLine, plural, visible } from '../../../protocol/text';
import { formatCost } from '../../../protocol/usage';
import { ATTENTION } from '../../wording/agent';
import { lookOfPullRequest } from '../../wording/pull-request';
import { lookOfOutcome, repositoryName } from '../../wording/report';
import { Icon, LinkButton, State } from '../shared/controls';
import { WebLink } from '../shared/markdown';
import { tell } from './ask';

const DETAIL_LENGTH = 200;

export function Teams({ teams, open }: { teams: ReportedTeam[]; open: string[] }): VNode {
  return (
    <section aria-label="Teams">
      <h2>{teams.length > 0 ? `Teams (${teams.length})` : 'No team worked in this period'}</h2>
      {teams.length > 0 && (
        <table>
          <thead>
            <tr>
              <th>Team</th>
              <th>Outcome</th>
              <th>Pull request</th>
              <th class="cost">Cost</th>
            </tr>
          </thead>
          <tbody>
            {teams.map((team) => (
              <Row key={team.id} team={team} isOpen={open.includes(team.id)} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

function Row({ team, isOpen }: { team: ReportedTeam; isOpen: boolean }): VNode {
  const { id, phase, remote, detail, needsYou, concerns, pullRequest } = team;
  const name = referenceTo(team);
  const mix = mixOf(team.credits);
  return (
    <tr>
      <th scope="row">
        {isOpen || (!remote && phase !== 'disbanded') ? (
          <LinkButton
            title={isOpen ? 'Open Team' : 'Open Its Repository in a New Window'}
            onClick={() => tell('openTeam', { id })}
          >
            {name}
          </LinkButton>
        ) : (
          name
        )}{' '}
        <span class="muted" title={team.workspace}>
          {repositoryName({ workspace: team.workspace })}
        </span>
      </th>
      <td>
        <State look={lookOfOutcome(team)} />
        {detail && !needsYou && <p class="muted">{oneLine(detail, DETAIL_LENGTH)}</p>}
        {mix && <p class="muted">{mix}</p>}
        {concerns.length > 0 && (
          <details>
            <summary>
              <Icon icon="warning" color={ATTENTION} /> {plural(concerns.length, 'concern')}
            </summary>
            <ul>
              {concerns.map(({ text }) => (
                <li>{visible(text)}</li>
              ))}
            </ul>
          </details>
        )}
      </td>
      <td>
        {pullRequest && (
          <div class="pull">
            <WebLink href={pullRequest.url}>{pullRequestNumber(pullRequest)}</WebLink>
            <State look={lookOfPullRequest(pullRequest)} />
          </div>
        )}
      </td>
      <td class="cost">{formatCost(team.costUsd, team.costIsEstimate, team.usageIsLowerBound)}</td>
    </tr>
  );
}
