import './chips.css';
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { revealed } from '../../../protocol/text';
import { formatSize, isImageName } from '../../wording/attachments';
import type { Attachment, AttachmentsContract } from '../contracts';
import { Icon, IconButton } from './controls';
import { askerFor, tellerFor } from './host';

/** Twice the size at which it shows, for dense screens. */
const THUMBNAIL_PX = 80;

const ask = askerFor<AttachmentsContract>();
const tell = tellerFor<AttachmentsContract>();

/** The files of a message. Each opens in an editor. */
export function Chips({
  files,
  onRemove,
}: {
  files: Attachment[];
  onRemove?: (file: Attachment) => void;
}): VNode | null {
  if (files.length === 0) return null;
  return (
    <ul class="chips" aria-label="Attachments">
      {files.map((file) => {
        const { path, bytes } = file;
        const name = revealed(file.name);
        return (
          <li key={path} class="chip">
            <button type="button" title={`Open ${name}`} onClick={() => tell('openFile', { path })}>
              <Thumbnail path={path} />
              <span class="chip-words">
                <span class="clipped">{name}</span>
                <span class="muted">{formatSize(bytes)}</span>
              </span>
            </button>
            {onRemove && <IconButton icon="close" label={`Remove ${name}`} onClick={() => onRemove(file)} />}
          </li>
        );
      })}
    </ul>
  );
}

/** Fetches an image once it is in sight, and draws a small copy on a canvas, since the page may load no images. */
function Thumbnail({ path }: { path: string }): VNode {
  const frame = useRef<HTMLSpanElement>(null);
  const [picture, setPicture] = useState<ImageBitmap | null>(null);
  const isImage = isImageName(path);
  useEffect(() => {
    if (!isImage || !frame.current) return undefined;
    const observer = new IntersectionObserver((sightings) => {
      if (!sightings.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      // One that is gone, or is no image after all, keeps its icon.
      smallCopyOf(path).then(setPicture, () => undefined);
    });
    observer.observe(frame.current);
    return () => observer.disconnect();
  }, [path]);
  return (
    <span class="thumbnail" ref={frame} aria-hidden="true">
      {picture ? (
        <canvas
          width={picture.width}
          height={picture.height}
          ref={(canvas) => canvas?.getContext('2d')?.drawImage(picture, 0, 0)}
        />
      ) : (
        <Icon icon={isImage ? 'file-media' : 'file'} />
      )}
    </span>
  );
}

async function smallCopyOf(path: string): Promise<ImageBitmap> {
  const content = await ask('readFile', { path });
  return createImageBitmap(new Blob([content]), { resizeHeight: THUMBNAIL_PX, resizeQuality: 'high' });
}
