/** `parseXML`, on fast-xml-parser. */
import { XMLParser } from 'untyped/fast-xml-parser';

function nothing(): void {}

/** The parser tells its decoder of a document's entities even when it replaces none. */
const NO_DECODER = { reset: nothing, setXmlVersion: nothing, addInputEntities: nothing };

/** Entities are never replaced, whatever the options say: a small document could grow without end. */
export const parseXML = (xml: unknown, options?: object): unknown =>
  new XMLParser({ ...options, processEntities: false, entityDecoder: NO_DECODER }).parse(xml);
