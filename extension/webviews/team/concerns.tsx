import type { VNode } from 'preact';
import type { Concern } from '../../../protocol/runs';
import { plural, visible } from '../../../protocol/text';
import { ATTENTION } from '../../wording/agent';
import { LinkButton, State } from '../shared/controls';
import type { Stage } from './stages';

interface ConcernsProps {
  concerns: Concern[];
  stages: Stage[];
  onSelect: (key: string) => void;
}

export function Concerns({ concerns, stages, onSelect }: ConcernsProps): VNode | null {
  if (concerns.length === 0) return null;
  return (
    <section class="concerns banner warning" aria-label="Concerns">
      <h2>
        <State look={{ icon: 'warning', color: ATTENTION, words: plural(concerns.length, 'concern') }} />
      </h2>
      <ul tabIndex={0}>
        {concerns.map((concern) => (
          <Item
            concern={concern}
            stage={stages.find(({ task }) => task?.id === concern.group)}
            onSelect={onSelect}
          />
        ))}
      </ul>
    </section>
  );
}

interface ItemProps extends Pick<ConcernsProps, 'onSelect'> {
  concern: Concern;
  stage: Stage | undefined;
}

/** The text mostly starts with its group and names its files, so neither is said twice. */
function Item({ concern: { text, afterName, files }, stage, onSelect }: ItemProps): VNode {
  const rest = stage && (afterName === undefined ? `: ${text}` : ` ${afterName}`);
  return (
    <li>
      {stage && (
        <LinkButton title="Show Its Details" onClick={() => onSelect(stage.key)}>
          {stage.name}
        </LinkButton>
      )}
      {visible(rest ?? text)}
      {files.some((file) => !text.includes(file)) && (
        <details>
          <summary>{plural(files.length, 'file')}</summary>
          <span class="mono">{files.map(visible).join('\n')}</span>
        </details>
      )}
    </li>
  );
}
