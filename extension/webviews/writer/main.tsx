import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { visible } from '../../../protocol/text';
import type { WriterContract, WriterView } from '../contracts';
import { Button, Failure } from '../shared/controls';
import { useKeys } from '../shared/hooks';
import { tellerFor } from '../shared/host';
import { MessageBox } from '../shared/message-box';
import { mount } from '../shared/mount';
import './writer.css';

const tell = tellerFor<WriterContract>();

function Writer({ view }: { view: WriterView }): VNode {
  const { title, prompt, placeHolder, ifEmpty, button = 'Send' } = view;
  const [text, setText] = useState(view.value ?? '');
  const [error, setError] = useState<string | null>(null);
  const cancel = (): void => tell('cancel', { text });
  const finish = (): void => {
    if (ifEmpty !== undefined && text.trim() === '') setError(ifEmpty);
    else tell('finish', { text });
  };
  const change = (typed: string): void => {
    setText(typed);
    setError(null);
    tell('change', { text: typed });
  };
  useKeys(({ key, isComposing }) => {
    if (key === 'Escape' && !isComposing) cancel();
  });

  return (
    <div class="writer">
      <h1>{visible(title)}</h1>
      {prompt && <p class="muted">{visible(prompt)}</p>}
      <MessageBox label={placeHolder} text={text} takesFocus onChange={change} onEnter={finish} />
      <Failure error={error} />
      <div class="buttons">
        <Button onClick={finish}>{button}</Button>
        <Button secondary onClick={cancel}>
          Cancel
        </Button>
        <span class="muted">Enter confirms · Shift+Enter adds a line · Escape cancels</span>
      </div>
    </div>
  );
}

mount<WriterView>((view) => <Writer view={view} />);
