import './composer.css';
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { offerKeyboard } from './keyboard';

interface MessageBoxProps {
  label: string;
  placeholder?: string;
  text: string;
  /** It gets the keyboard when the page first does. */
  takesFocus?: boolean;
  onChange: (text: string) => void;
  onEnter: (event: KeyboardEvent) => void;
  onEscape?: () => void;
  /** Shown at its right edge. */
  children?: ComponentChildren;
}

/** A box for several lines. Shift+Enter adds one. */
export function MessageBox(props: MessageBoxProps): VNode {
  const {
    label,
    placeholder = label,
    text,
    takesFocus = false,
    onChange,
    onEnter,
    onEscape,
    children,
  } = props;
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => (takesFocus && box.current ? offerKeyboard(box.current) : undefined), []);
  return (
    <div class="composer-box">
      <textarea
        ref={box}
        aria-label={label}
        placeholder={placeholder}
        rows={Math.min(text.split('\n').length, 8)}
        value={text}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
        onKeyDown={(event) => {
          if (event.isComposing) return;
          if (event.key === 'Escape') onEscape?.();
          if (event.key !== 'Enter' || event.shiftKey) return;
          event.preventDefault();
          onEnter(event);
        }}
      />
      {children}
    </div>
  );
}
