import '@vscode-elements/elements/dist/vscode-button/index.js';
import '@vscode-elements/elements/dist/vscode-textfield/index.js';
import type { VscodeTextfield } from '@vscode-elements/elements/dist/vscode-textfield/index.js';
import { h, type ComponentChildren, type Ref, type VNode } from 'preact';
import type { Look } from '../../wording/agent';
import { Gist } from './gist';

function colorOf(themeColor: string): string {
  return `var(--vscode-${themeColor.replaceAll('.', '-')})`;
}

export function Icon({ icon, color }: Pick<Look, 'icon' | 'color'>): VNode {
  const [name = '', spins] = icon.split('~');
  return (
    <span
      class={`codicon codicon-${name}${spins ? ' codicon-modifier-spin' : ''}`}
      style={{ color: color && colorOf(color) }}
      aria-hidden="true"
    />
  );
}

/** A state in words, so that colour never says anything alone. */
export function State({ look }: { look: Look }): VNode {
  return (
    <span class="state">
      <Icon {...look} />
      {look.words}
    </span>
  );
}

interface Pressable {
  onClick: () => void;
  disabled?: boolean;
}

export function Button({
  onClick,
  disabled = false,
  children,
  ...rest
}: Pressable & { secondary?: boolean; title?: string; children: ComponentChildren }): VNode {
  const click = (): void => {
    if (!disabled) onClick();
  };
  return h<Record<string, unknown>>(
    'vscode-button',
    { ...rest, disabled, 'aria-disabled': disabled, onClick: click },
    children,
  );
}

export function IconButton({ icon, label, ...rest }: Pressable & { icon: string; label: string }): VNode {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} {...rest}>
      <Icon icon={icon} />
    </button>
  );
}

export function LinkButton({
  children,
  ...rest
}: Pressable & { title?: string; children: ComponentChildren }): VNode {
  return (
    <button type="button" class="link" {...rest}>
      {children}
    </button>
  );
}

interface TextFieldProps {
  label: string;
  value: string;
  disabled?: boolean;
  field?: Ref<HTMLElement>;
  onChange: (value: string) => void;
  onEnter: (event: KeyboardEvent) => void;
}

export function TextField({
  label,
  value,
  disabled = false,
  field,
  onChange,
  onEnter,
}: TextFieldProps): VNode {
  return h<Record<string, unknown>>('vscode-textfield', {
    ref: field,
    label,
    placeholder: label,
    value,
    disabled,
    onInput: (event: Event) => onChange((event.currentTarget as VscodeTextfield).value),
    onKeyDown: (event: KeyboardEvent) => {
      if (event.key === 'Enter' && !event.isComposing) onEnter(event);
    },
  });
}

/** A `TextField` for words to an agent, which may have several lines. Shift+Enter adds one. */
export function WordsField({
  label,
  value,
  disabled = false,
  field,
  onChange,
  onEnter,
}: TextFieldProps): VNode {
  return (
    <textarea
      class="words"
      ref={field as Ref<HTMLTextAreaElement>}
      aria-label={label}
      placeholder={label}
      rows={1}
      value={value}
      disabled={disabled}
      onInput={({ currentTarget }) => onChange(currentTarget.value)}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        onEnter(event);
      }}
    />
  );
}

export function Banner({
  icon,
  tone,
  children,
}: {
  icon: string;
  tone: 'info' | 'warning' | 'error' | 'outage';
  children: ComponentChildren;
}): VNode {
  return (
    <div class={`banner ${tone}`} role={tone === 'error' ? 'alert' : 'status'}>
      <Icon icon={icon} />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error }: { error: string | null }): VNode | null {
  return error === null ? null : (
    <Banner icon="error" tone="error">
      <Gist text={error} />
    </Banner>
  );
}

export function Empty({
  icon,
  title,
  children,
}: {
  icon: string;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon icon={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}
