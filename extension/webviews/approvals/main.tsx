import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { ApprovalsView } from '../contracts';
import { letterOf, useKeys } from '../shared/hooks';
import { mount } from '../shared/mount';
import { useScrollKeys } from '../shared/scroll-keys';
import { History } from './history';
import { Queue } from './queue';
import './approvals.css';

const TABS = ['Pending', 'History'] as const;
type Tab = (typeof TABS)[number];

function Approvals({ view }: { view: ApprovalsView }): VNode {
  const [tab, setTab] = useState<Tab>('Pending');
  const other = tab === 'Pending' ? 'History' : 'Pending';
  useEffect(() => setTab('Pending'), [view.selection?.count]);
  useKeys((event, isTyping) => {
    if (letterOf(event, isTyping) === 'h') setTab(other);
  });
  useScrollKeys(() => document.querySelector(tab === 'Pending' ? '.request-body' : '.history'));

  return (
    <>
      <header class="tabs">
        <h1>Approvals</h1>
        <div
          role="tablist"
          onKeyDown={({ key }) => {
            if (key !== 'ArrowLeft' && key !== 'ArrowRight') return;
            setTab(other);
            document.getElementById(other)?.focus();
          }}
        >
          {TABS.map((name) => (
            <button
              type="button"
              role="tab"
              id={name}
              aria-selected={name === tab}
              tabIndex={name === tab ? 0 : -1}
              onClick={() => setTab(name)}
            >
              {name}
              {name === 'Pending' && <span class="badge">{view.pending.length}</span>}
            </button>
          ))}
        </div>
      </header>
      {/* It stays while History shows, with its request, its place in that and the reason typed. */}
      <div class="tab-panel" role="tabpanel" aria-labelledby="Pending" hidden={tab !== 'Pending'}>
        <Queue view={view} hasKeys={tab === 'Pending'} />
      </div>
      {tab === 'History' && (
        <div class="tab-panel" role="tabpanel" aria-labelledby="History">
          <History history={view.history} />
        </div>
      )}
    </>
  );
}

mount<ApprovalsView>((view) => <Approvals view={view} />);
