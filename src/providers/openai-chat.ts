// The OpenAI Chat Completions API.
import { isObject } from '../common/collections.js';
import { createMediaPart, type ProviderApi, parseToolCall } from './api.js';

export const openAiChat: ProviderApi = {
  parsePart(part) {
    const { type, image_url: image, input_audio: audio, file } = part;
    if (type === 'function') return parseToolCall(part);
    if (type === 'image_url') return createMediaPart(type, { uri: isObject(image) ? image.url : image });
    if (isObject(audio)) return createMediaPart(type, { data: audio.data });
    return isObject(file) ? createMediaPart(type, { data: file.file_data, uri: file.file_id }) : undefined;
  },
};
