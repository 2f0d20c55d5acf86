import { fileURLToPath } from 'node:url';
import {
  CodeLensRefreshRequest,
  TextDocuments,
  TextDocumentSyncKind,
  type CodeLens,
  type Connection,
  type InitializeParams,
  type InitializeResult,
  type TextDocumentIdentifier,
} from 'vscode-languageserver';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { completionsAt } from './completion';
import { diagnosticsOf } from './diagnostics';
import { lensesOf } from './lenses';
import type { Requests } from '../../system/rpc/server';
import { LiveRuns } from './live-runs';
import { definitionsAt, hoverAt, outlineOf } from './navigation';
import { WishText } from './wish-text';

/** Keystrokes and events that come closer together than this share one update. */
const SETTLE_MS = 150;

/** Makes a client's connection a language server for the wishes that it opens, until `closed` aborts. */
export function serveWishes(
  connection: Connection,
  { capabilities }: InitializeParams,
  from: Requests,
  closed: AbortSignal,
): InitializeResult {
  const documents = new TextDocuments(TextDocument);
  const timers = new Map<string, NodeJS.Timeout>();

  /** Sends after a short delay, once per key. A failure is ignored: the client has gone or has declined the message. */
  function soon(key: string, send: () => Promise<unknown>): void {
    if (timers.has(key)) return;
    const fire = (): void => {
      timers.delete(key);
      if (!closed.aborted) send().catch(() => undefined);
    };
    timers.set(key, setTimeout(fire, SETTLE_MS));
  }

  async function withText<Result>(
    { uri }: TextDocumentIdentifier,
    use: (text: WishText) => Result,
  ): Promise<Result | null> {
    const document = documents.get(uri);
    const text = document && (await WishText.of(document));
    // The document may have been closed while it was parsed.
    return text && documents.get(uri) === document ? use(text) : null;
  }

  function publish({ document: { uri } }: { document: TextDocument }): void {
    clearTimeout(timers.get(uri));
    timers.delete(uri);
    soon(uri, async () =>
      connection.sendDiagnostics({ uri, diagnostics: (await withText({ uri }, diagnosticsOf)) ?? [] }),
    );
  }

  const runs = new LiveRuns(from, () => {
    if (capabilities.workspace?.codeLens?.refreshSupport && documents.keys().length > 0)
      soon('lenses', () => connection.sendRequest(CodeLensRefreshRequest.type));
  });

  async function lenses(document: TextDocumentIdentifier): Promise<CodeLens[] | null> {
    if (!document.uri.startsWith('file:')) return null;
    const file = fileURLToPath(document.uri);
    // The wish's folder or team may be gone. Then no progress shows, and running the wish reports the problem.
    const progress = await runs.progressOf(file).catch(() => undefined);
    return withText(document, (text) => lensesOf(text, file, progress));
  }

  documents.onDidChangeContent(publish);
  documents.onDidClose(publish);
  documents.listen(connection);
  connection.onDocumentSymbol(({ textDocument }) => withText(textDocument, outlineOf));
  connection.onCompletion(({ textDocument, position }) =>
    withText(textDocument, (text) => completionsAt(text, position)),
  );
  connection.onDefinition(({ textDocument, position }) =>
    withText(textDocument, (text) => definitionsAt(text, position)),
  );
  connection.onHover(({ textDocument, position }) =>
    withText(textDocument, (text) => hoverAt(text, position)),
  );
  connection.onCodeLens(({ textDocument }) => lenses(textDocument));
  return {
    capabilities: {
      textDocumentSync: TextDocumentSyncKind.Incremental,
      documentSymbolProvider: { label: 'Wish' },
      completionProvider: { triggerCharacters: [' '] },
      definitionProvider: true,
      hoverProvider: true,
      codeLensProvider: {},
    },
  };
}
