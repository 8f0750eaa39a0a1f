import * as glovebox from 'glovebox';
import work from './work.cjs';

await work(glovebox);
