import { crc32, deflateSync } from 'node:zlib';
import type { ModelRequest } from './model';

function chunk(type: string, data: Buffer): Buffer {
  const whole = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  whole.writeUInt32BE(data.length);
  whole.writeUInt32BE(crc32(whole.subarray(4, -4)), whole.length - 4);
  return whole;
}

/** A black square with sides of that many pixels. */
export function png(side: number): Buffer {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0]);
  header.writeUInt32BE(side, 0);
  header.writeUInt32BE(side, 4);
  return Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', header),
    chunk('IDAT', deflateSync(Buffer.alloc(side * (side * 3 + 1)))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}

/** The image blocks of the user's messages, oldest first. */
export function imagesIn({ body }: ModelRequest): Buffer[] {
  return (body.messages ?? body.input)
    .flatMap(({ role, content }: any) => (role === 'user' && Array.isArray(content) ? content : []))
    .filter(({ type }: any) => ['image', 'input_image', 'image_url'].includes(type))
    .map((block: any) =>
      Buffer.from(block.source?.data ?? (block.image_url.url ?? block.image_url).split(',')[1], 'base64'),
    );
}
