require('./work.cjs')(require('glovebox'));
