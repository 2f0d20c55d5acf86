import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { AgentView } from '../../../protocol/agents';
import type { TranscriptView } from '../contracts';
import { Empty } from '../shared/controls';
import { useKeys } from '../shared/hooks';
import { mount } from '../shared/mount';
import { PathOpener } from '../shared/path-link';
import { tell } from './ask';
import { Conversation } from './conversation';
import { Dock } from './dock';
import { FindBar, type Match } from './find-bar';
import { Header } from './header';
import './transcript.css';

const openPath = (path: string): void => tell('openPath', { path });

function Transcript({ view, agent }: { view: TranscriptView; agent: AgentView }): VNode {
  const [search, setSearch] = useState(view.search);
  const [match, setMatch] = useState<Match | null>(null);
  const find = (): void => setSearch({ value: '', count: Date.now() });

  const closeFind = (): void => {
    setSearch(null);
    // The arrow keys go on from the match.
    document.querySelector<HTMLElement>('.scroller')?.focus();
  };

  useEffect(() => setSearch(view.search), [view.search?.count]);
  useKeys((event) => {
    if (event.key === 'f' && (event.ctrlKey || event.metaKey) && !event.shiftKey && !event.altKey) find();
    else if (event.key === 'Escape' && search) closeFind();
  });

  return (
    <PathOpener.Provider value={openPath}>
      <Header agent={agent} onFind={find} />
      {search && <FindBar cue={search} onMatch={setMatch} onClose={closeFind} />}
      <Conversation
        key={`${view.edition} ${agent.rewinds ?? 0}`}
        view={view}
        agent={agent}
        match={search && match}
      />
      <Dock view={view} agent={agent} isFinding={search !== null} />
    </PathOpener.Provider>
  );
}

mount<TranscriptView>((view) => {
  if (view.agent) return <Transcript view={view} agent={view.agent} />;
  return (
    view.problem && (
      <Empty icon="circle-slash" title="This transcript can't be shown">
        {view.problem}
      </Empty>
    )
  );
});
