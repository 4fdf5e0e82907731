package telegramtest

// Update is an update as Telegram sends it.
type Update struct {
	ID      int64     `json:"update_id"`
	Message *Incoming `json:"message,omitempty"`
	Edited  *Incoming `json:"edited_message,omitempty"`
	Press   *Callback `json:"callback_query,omitempty"`
}

// Incoming is Telegram's Message.
type Incoming struct {
	ID         int64     `json:"message_id"`
	Date       int64     `json:"date"`
	Chat       Chat      `json:"chat"`
	From       *Account  `json:"from,omitempty"`
	SenderChat *Chat     `json:"sender_chat,omitempty"`
	ViaBot     *Account  `json:"via_bot,omitempty"`
	Thread     int64     `json:"message_thread_id,omitempty"`
	InTopic    bool      `json:"is_topic_message,omitempty"`
	Text       string    `json:"text,omitempty"`
	Entities   []Entity  `json:"entities,omitempty"`
	Caption    string    `json:"caption,omitempty"`
	Album      string    `json:"media_group_id,omitempty"`
	Forward    *Origin   `json:"forward_origin,omitempty"`
	ReplyTo    *Incoming `json:"reply_to_message,omitempty"`
	Document   *File     `json:"document,omitempty"`
	Photo      []File    `json:"photo,omitempty"`
	Voice      *File     `json:"voice,omitempty"`
	Keyboard   *Keyboard `json:"reply_markup,omitempty"`
}

// Account is Telegram's User.
type Account struct {
	ID       int64  `json:"id"`
	IsBot    bool   `json:"is_bot"`
	Name     string `json:"first_name"`
	Username string `json:"username,omitempty"`
}

// Chat is a private chat or a group.
type Chat struct {
	ID   int64  `json:"id"`
	Type string `json:"type"`
}

// Entity marks a range of UTF-16 units.
type Entity struct {
	Type   string `json:"type"`
	Offset int    `json:"offset"`
	Length int    `json:"length"`
}

// Origin is where a forwarded message came from.
type Origin struct {
	Type string `json:"type"`
	Date int64  `json:"date"`
	Name string `json:"sender_user_name"`
}

// File is a document, a size of a photo or a voice message.
type File struct {
	ID   string `json:"file_id"`
	Name string `json:"file_name,omitempty"`
	Size int    `json:"file_size,omitempty"`
	Path string `json:"file_path,omitempty"`
}

// Callback is the press of a button.
type Callback struct {
	ID      string    `json:"id"`
	From    *Account  `json:"from"`
	Message *Incoming `json:"message,omitempty"`
	Data    string    `json:"data"`
}

// Keyboard holds a message's buttons.
type Keyboard struct {
	Rows [][]Key `json:"inline_keyboard"`
}

// Key is a button.
type Key struct {
	Text string `json:"text"`
	Data string `json:"callback_data"`
}

func botAccount() *Account { return &Account{ID: BotID, IsBot: true, Name: "Pipe", Username: BotName} }

func chatOf(id int64) Chat {
	if id < 0 {
		return Chat{id, "supergroup"}
	}
	return Chat{id, "private"}
}
