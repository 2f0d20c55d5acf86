import { useEffect, useState } from 'preact/hooks';
import { notAFile, refuseIfTooMany } from '../../wording/attachments';
import type { Attachment, AttachmentsContract } from '../contracts';
import { askerFor } from './host';
import type { Outbox } from './outbox';

/** VS Code puts only the first of several dragged files into the standard list. */
const URI_LISTS = ['application/vnd.code.uri-list', 'text/uri-list'];

const ask = askerFor<AttachmentsContract>();

/** Attaches what is pasted or dropped anywhere on the page. True while files are dragged over it. */
export function usePasteAndDrop(outbox: Outbox | null): boolean {
  const [isDraggedOver, setDraggedOver] = useState(false);
  useEffect(() => {
    if (!outbox) return undefined;
    const listening = new AbortController();
    const { signal } = listening;
    const welcome = (event: DragEvent): void => {
      if (!event.dataTransfer?.types.some((type) => type === 'Files' || URI_LISTS.includes(type))) return;
      // Otherwise VS Code takes the drag over, to open the file in a tab.
      event.preventDefault();
      event.stopPropagation();
      setDraggedOver(true);
    };
    const take = (event: Event, loading: Promise<Attachment[]> | undefined): void => {
      if (!loading) return;
      event.preventDefault();
      outbox.attach(loading);
      document.querySelector<HTMLElement>('.composer textarea')?.focus();
    };
    const drop = (event: DragEvent): void => {
      setDraggedOver(false);
      if (event.dataTransfer) take(event, named(event.dataTransfer) ?? carried(event.dataTransfer));
    };
    const paste = (event: ClipboardEvent): void => {
      const { clipboardData: data } = event;
      // A word processor adds a picture of the text that was copied.
      if (data && !(data.types.includes('text/plain') && data.types.includes('text/html')))
        take(event, carried(data));
    };
    document.addEventListener('dragenter', welcome, { signal });
    document.addEventListener('dragover', welcome, { signal });
    document.addEventListener('dragleave', (event) => setDraggedOver(event.relatedTarget !== null), {
      signal,
    });
    document.addEventListener('drop', drop, { signal });
    document.addEventListener('paste', paste, { signal });
    return () => listening.abort();
  }, [outbox]);
  return isDraggedOver;
}

export function pickFiles(): Promise<Attachment[]> {
  return ask('pickFiles', {});
}

/** Files from VS Code's explorer or tabs, which come as addresses. */
function named(data: DataTransfer): Promise<Attachment[]> | undefined {
  const list = URI_LISTS.map((type) => data.getData(type)).find(Boolean) ?? '';
  const uris = list.split(/\r?\n/).filter((uri) => /^(file|vscode-remote):/.test(uri));
  return uris.length > 0 && data.files.length === 0 ? ask('locateFiles', { uris }) : undefined;
}

/** Files from other programs, which come with their content and without a path. */
function carried({ files }: DataTransfer): Promise<Attachment[]> | undefined {
  return files.length > 0 ? keepAll([...files]) : undefined;
}

async function keepAll(files: File[]): Promise<Attachment[]> {
  refuseIfTooMany(files.map(({ name, size }) => ({ name, bytes: size })));
  return Promise.all(
    files.map(async (file) => {
      const content = await file.arrayBuffer().catch(() => Promise.reject(notAFile(file.name)));
      return ask('keepFile', { name: file.name, content });
    }),
  );
}
