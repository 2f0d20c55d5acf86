import type { Socket } from 'node:net';
import type * as vscode from 'vscode';
import { CloseAction, ErrorAction, LanguageClient } from 'vscode-languageclient/node';
import { MAX_WISH_BYTES } from '../../protocol/limits';
import { inEditorWords } from '../wording/actions';

/** WISH.md, in any letter case. */
const WISH_GLOB = '[Ww][Ii][Ss][Hh].[Mm][Dd]';

/** A language client that lasts as long as one socket. `Connection` decides what comes after it. */
export class Link extends LanguageClient {
  readonly closed: Promise<void>;

  constructor(socket: Socket, log: vscode.LogOutputChannel) {
    super('genie', 'Genie', () => Promise.resolve({ reader: socket, writer: socket, detached: true }), {
      outputChannel: log,
      documentSelector: [{ scheme: 'file', pattern: `**/${WISH_GLOB}` }],
      middleware: {
        // The controller drops a client that sends a frame of many times a wish's limit.
        didOpen: (document, next) =>
          document.getText().length > MAX_WISH_BYTES * 2 ? Promise.resolve() : next(document),
        handleDiagnostics: (uri, diagnostics, next) => {
          for (const diagnostic of diagnostics) diagnostic.message = inEditorWords(diagnostic.message);
          next(uri, diagnostics);
        },
      },
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({
          action: CloseAction.DoNotRestart,
          handled: true,
          message: 'The connection closed.',
        }),
      },
    });
    this.closed = socket.closed
      ? Promise.resolve()
      : new Promise((resolve) => socket.once('close', () => resolve()));
  }

  /** The stock client forces a notification for some errors; outages are shown in the view instead. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
