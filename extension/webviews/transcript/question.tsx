import type { VNode } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { AgentView, Prompt } from '../../../protocol/agents';
import { formatCount } from '../../../protocol/usage';
import { lookOf } from '../../wording/agent';
import { choicesOf } from '../../wording/prompt';
import { Button, Failure, Icon, LinkButton, WordsField } from '../shared/controls';
import { useAttempt, useSettled } from '../shared/hooks';
import { Hindrance } from '../shared/mount';
import { Revealed } from '../shared/revealed';
import { act } from './ask';
import type { TypedAnswers } from './unsent-answers';

/** More lines than this may scroll, and a scroll bar is easy to miss. */
const MANY_LINES = 10;

interface QuestionProps {
  agent: AgentView;
  prompt: Prompt;
  typed: TypedAnswers;
}

/** A dialog in the agent's pane. The answer is bound to this prompt, so it can't reach the next one. */
export function Question({ agent, prompt, typed }: QuestionProps): VNode {
  const { options, takesSeveral, takesText } = choicesOf(agent);
  const [ticked, setTicked] = useState(options.filter(({ picked }) => picked).map(({ number }) => number));
  const words = typed.words[prompt.id] ?? '';
  const { isBusy, error, start } = useAttempt();
  const isHindered = useContext(Hindrance) !== null;
  const disabled = !useSettled() || isBusy || isHindered;
  const hasAnswer = words.trim() !== '' || ticked.length > 0;

  const send = (choice: string): void => {
    if (!disabled) start(() => typed.send(prompt.id, choice));
  };
  const submit = (): void => {
    // An answer is either options or text, so what was ticked goes along as words.
    const labels = options.filter(({ number }) => ticked.includes(number)).map(({ label }) => label);
    if (hasAnswer)
      send(words.trim() ? `text:${[...labels, words.trim()].join(', ')}` : ticked.toSorted().join(','));
  };
  const choose = (number: number): void => {
    if (!takesSeveral) send(String(number));
    else
      setTicked(ticked.includes(number) ? ticked.filter((other) => other !== number) : [...ticked, number]);
  };

  const look = lookOf(agent);
  const lineCount = prompt.text.split('\n').length;
  return (
    <section class="card" aria-label="Question">
      <div class="card-head">
        <Icon {...look} />
        <h2 class="clipped">
          {agent.name} {look.words}
        </h2>
        <LinkButton onClick={act('openTerminal')}>Answer in its terminal</LinkButton>
      </div>
      <div class="card-body" tabIndex={0}>
        {prompt.title && (
          <p class="question-title muted">
            <Revealed text={prompt.title} />
            {lineCount > MANY_LINES && ` · ${formatCount(lineCount)} lines, with the options at the end`}
          </p>
        )}
        <p class="question">
          <Revealed text={prompt.text} />
        </p>
        <div class="options">
          {options.map(({ number, label, description }) => (
            <button
              type="button"
              class="option"
              role={takesSeveral ? 'checkbox' : undefined}
              aria-checked={takesSeveral ? ticked.includes(number) : undefined}
              aria-labelledby={`option-${number}`}
              aria-describedby={description ? `description-${number}` : undefined}
              disabled={disabled}
              onClick={() => choose(number)}
            >
              <span class="option-mark" aria-hidden="true">
                {takesSeveral ? ticked.includes(number) && <Icon icon="check" /> : number}
              </span>
              <span>
                <span id={`option-${number}`}>
                  <Revealed text={label} />
                </span>
                {description && (
                  <span class="option-description muted" id={`description-${number}`}>
                    <Revealed text={description} />
                  </span>
                )}
              </span>
            </button>
          ))}
        </div>
      </div>
      {(takesText || takesSeveral) && (
        <div class="own-words">
          {takesText && (
            <WordsField
              label="Answer in your own words"
              value={words}
              disabled={isHindered}
              onChange={(text) => typed.type(prompt.id, text)}
              onEnter={submit}
            />
          )}
          <Button disabled={disabled || !hasAnswer} onClick={submit}>
            Answer
          </Button>
        </div>
      )}
      <Failure error={error} />
    </section>
  );
}
