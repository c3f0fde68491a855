"""The virtual phone as an iPhone, behind WebDriverAgent's HTTP protocol."""
