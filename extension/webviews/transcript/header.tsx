import type { VNode } from 'preact';
import type { AgentView } from '../../../protocol/agents';
import { atLeast, formatCost, formatCount } from '../../../protocol/usage';
import { lookOf, providerLabel } from '../../wording/agent';
import { otherHostOf } from '../../wording/host';
import { dotted } from '../../wording/line';
import { costBasis } from '../../wording/spend';
import { IconButton, State } from '../shared/controls';
import { act } from './ask';

export function Header({ agent, onFind }: { agent: AgentView; onFind: () => void }): VNode {
  const { name, team, provider, model, tokens, costUsd, costIsEstimate, usageIsLowerBound, status } = agent;
  const facts = dotted(otherHostOf(agent), team && `team ${team}`, providerLabel(provider), model);
  const spent = dotted(
    atLeast(usageIsLowerBound, `${formatCount(tokens)} tokens`),
    costUsd !== null && formatCost(costUsd, costIsEstimate, usageIsLowerBound),
  );
  return (
    <header class="head">
      <h1 class="clipped">{name}</h1>
      <span role="status">
        <State look={lookOf(agent)} />
      </span>
      <span class="facts muted clipped" title={agent.cwd}>
        {facts}
      </span>
      {tokens > 0 && (
        <span class="spent muted" title={costBasis(agent)}>
          {spent}
        </span>
      )}
      <span class="tools">
        <IconButton icon="search" label="Find" onClick={onFind} />
        {status !== 'killed' && (
          <IconButton icon="diff-multiple" label="Review Changes" onClick={act('reviewChanges')} />
        )}
        {status !== 'killed' && <IconButton icon="history" label="Rewind…" onClick={act('rewind')} />}
        {status !== 'killed' && <IconButton icon="repo-forked" label="Fork…" onClick={act('fork')} />}
        {status === 'running' && (
          <IconButton icon="terminal" label="Open Terminal" onClick={act('openTerminal')} />
        )}
        {status === 'running' && <IconButton icon="debug-stop" label="Stop Agent" onClick={act('stop')} />}
      </span>
    </header>
  );
}
