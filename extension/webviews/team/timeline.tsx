import type { VNode } from 'preact';
import type { ActivityMark } from '../../../protocol/runs';
import { LinkButton } from '../shared/controls';
import { useNow } from '../shared/hooks';
import { formatSpan, formatTime } from '../shared/time';
import { openTranscript } from './ask';
import { isUnderWay, lanesOf, type Stint } from './lanes';

const WORDS: Record<Stint['kind'], string> = {
  working: 'working',
  waiting: 'waiting for you',
  resting: 'at rest',
};

export function Timeline({ marks }: { marks: ActivityMark[] }): VNode {
  const lanes = lanesOf(marks, useNow(isUnderWay(marks) ? 1000 : null));
  const all = lanes.flatMap(({ stints }) => stints);
  const start = Math.min(...all.map(({ from }) => from));
  const length = Math.max(1000, ...all.map(({ to }) => to - start));
  const percent = (ms: number): string => `${(100 * ms) / length}%`;
  const spent = (stints: Stint[], wanted: Stint['kind']): string =>
    formatSpan(stints.reduce((sum, { kind, from, to }) => sum + (kind === wanted ? to - from : 0), 0));

  return (
    <section class="box" aria-label="Timeline">
      <div class="box-head">
        <h2>Timeline</h2>
        <span class="legend muted">
          <i class="stint working" /> {WORDS.working} <i class="stint waiting" /> {WORDS.waiting}
        </span>
      </div>
      {all.length === 0 ? (
        <p class="muted">Nobody has worked yet. Hire an agent from the team's row.</p>
      ) : (
        <div class="lanes">
          {lanes.map(({ agentId, agent, stints }) => (
            <>
              <span class="clipped">
                <LinkButton title="Open Transcript" onClick={openTranscript(agentId)}>
                  {agent}
                </LinkButton>
              </span>
              <div
                class="lane"
                role="img"
                aria-label={`worked ${spent(stints, 'working')}, waited for you ${spent(stints, 'waiting')}`}
              >
                {stints.map(({ kind, from, to }) => (
                  <i
                    class={`stint ${kind}`}
                    style={{ left: percent(from - start), width: percent(to - from) }}
                    title={`${formatTime(from)}: ${WORDS[kind]}, ${formatSpan(to - from)}`}
                  />
                ))}
              </div>
              <span class="worked muted">{spent(stints, 'working')}</span>
            </>
          ))}
          <div class="axis muted">
            <span>{formatTime(start)}</span>
            <span>+{formatSpan(length)}</span>
          </div>
        </div>
      )}
    </section>
  );
}
