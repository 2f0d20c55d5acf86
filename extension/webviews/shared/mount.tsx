import '@vscode/codicons/dist/codicon.css';
import './base.css';
import { createContext, render, type ComponentChildren } from 'preact';
import { READ_ONLY } from '../../wording/status';
import type { Draft, Frame } from '../contracts';
import { Banner } from './controls';
import { connect } from './host';

/** Why nothing can be sent or answered just now; null if it can. */
export const Hindrance = createContext<string | null>(null);

export const UnsentDrafts = createContext<Draft[]>([]);

type Draw<View> = (view: View) => ComponentChildren;

/** Draws the page anew for each frame that the extension pushes. */
export function mount<View>(draw: Draw<View>): void {
  connect(({ view, outage, isReadOnly, drafts }: Frame<View>) => {
    render(
      <Hindrance.Provider value={isReadOnly ? READ_ONLY : outage}>
        <main class="page">
          <UnsentDrafts.Provider value={drafts}>{draw(view)}</UnsentDrafts.Provider>
          {outage && (
            <Banner icon="debug-disconnect" tone="outage">
              {outage}
            </Banner>
          )}
        </main>
      </Hindrance.Provider>,
      document.body,
    );
  });
}
