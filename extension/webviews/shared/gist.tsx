import './gist.css';
import type { ComponentChildren, VNode } from 'preact';
import { gistOf } from '../../wording/gist';

/** One line, after `children`. The rest is folded, and opens at its end, where a failure is. */
export function Gist({ text, children }: { text: string; children?: ComponentChildren }): VNode {
  const { line, details } = gistOf(text);
  return (
    <div class="gist">
      <p>
        {children}
        {line}
      </p>
      {details && (
        <details>
          <summary>Details</summary>
          <pre tabIndex={0}>
            <span>{details}</span>
          </pre>
        </details>
      )}
    </div>
  );
}
