"""The local web page. It holds what is open, and leaves all finding and counting to the library."""
