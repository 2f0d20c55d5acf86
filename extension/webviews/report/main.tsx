import type { VNode } from 'preact';
import { ageOf, costLine, DEFAULT_SINCE, type Report } from '../../../protocol/report';
import { plural, visible } from '../../../protocol/text';
import { atLeast, formatUsd } from '../../../protocol/usage';
import type { ReportView } from '../contracts';
import { Banner, Button, Empty, Failure, LinkButton } from '../shared/controls';
import { useNow } from '../shared/hooks';
import { mount } from '../shared/mount';
import { formatTime } from '../shared/time';
import { tell } from './ask';
import { Needs } from './needs';
import { Teams } from './teams';
import './report.css';

const PERIODS: Record<string, string> = {
  '12h': '12 hours',
  [DEFAULT_SINCE]: '24 hours',
  '3d': '3 days',
  '7d': '7 days',
  '30d': '30 days',
};
const AGE_TICK_MS = 30_000;

function Page({ view: { period, problem, open }, report }: { view: ReportView; report: Report }): VNode {
  const now = useNow(AGE_TICK_MS);
  const { needsYou, teams, agents, unreachable, warnings } = report;
  return (
    <div class="report">
      <header class="report-head">
        <h1>Report</h1>
        <span role="status">Cost: {costLine(report)}</span>
        <div class="buttons">
          <select
            aria-label="Period"
            value={period}
            onChange={(event) => tell('load', { period: event.currentTarget.value })}
          >
            {!(period in PERIODS) && <option value={period}>Since {formatTime(report.since)}</option>}
            {Object.entries(PERIODS).map(([value, label]) => (
              <option value={value}>Last {label}</option>
            ))}
          </select>
          <Button secondary onClick={() => tell('load', { period })}>
            Refresh
          </Button>
        </div>
      </header>
      <Failure error={problem} />
      {unreachable.map(({ host, lastSeen }) => (
        <Banner icon="debug-disconnect" tone="warning">
          The host {host} is unreachable. What shows of it is from {ageOf(lastSeen, now)} ago.
        </Banner>
      ))}
      {warnings.map((warning) => (
        <Banner icon="info" tone="info">
          {warning}
        </Banner>
      ))}
      <Needs needs={needsYou} open={open} now={now} />
      <Teams teams={teams} open={open} />
      {agents.length > 0 && (
        <section aria-label="Agents without a team">
          <h2>{plural(agents.length, 'agent')} without a team</h2>
          <ul class="lone">
            {agents.map(({ id, name, workspace, state, costUsd, usageIsLowerBound }) => (
              <li key={id}>
                <LinkButton onClick={() => tell('openTranscript', { id, workspace })}>
                  {visible(name)}
                </LinkButton>{' '}
                <span class="muted">
                  {state} · {atLeast(usageIsLowerBound, formatUsd(costUsd))}
                </span>
              </li>
            ))}
          </ul>
        </section>
      )}
    </div>
  );
}

mount<ReportView>((view) =>
  view.report ? (
    <Page view={view} report={view.report} />
  ) : (
    <Empty icon="error" title="There is no report">
      {view.problem} <LinkButton onClick={() => tell('load', { period: view.period })}>Try again</LinkButton>
    </Empty>
  ),
);
